/* A runtime for given models only loads and runs them. */
{
  global:
    extern "C++" {
      planish::v1::Model::Load*;
      planish::v1::Model::Parse*;
      planish::v1::Model::node_count*;
      planish::v1::Model::signatures*;
      planish::v1::SetLimit*;
      planish::v1::PreparedCall::*;
      planish::v1::Session::*;
    };
  local:
    *;
};
