cmake_minimum_required(VERSION 3.16)
project(custom_op CXX)

find_package(planish 0.2 REQUIRED)

add_executable(custom_op main.cc)
target_link_libraries(custom_op PRIVATE planish::planish)
