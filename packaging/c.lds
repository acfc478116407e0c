{
  global:
    TF_*;
    TFE_*;
    Planish_*;
  local:
    *;
};
