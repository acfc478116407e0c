// For programs that include TensorFlow's headers.
#pragma once

#include "../../../../c_api_eager.h"
#include "../c_api.h"
