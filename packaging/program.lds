{
  local:
    *;
};
