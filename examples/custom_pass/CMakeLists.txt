cmake_minimum_required(VERSION 3.16)
project(custom_pass CXX)

find_package(planish 0.2 REQUIRED)

add_executable(custom_pass main.cc)
target_link_libraries(custom_pass PRIVATE planish::planish)
