# Builds the examples that are installed beside this file.
cmake_minimum_required(VERSION 3.13)
project(physd_examples C)

find_package(physd 0.1 REQUIRED)

add_executable(shooting_range shooting_range.c)
target_link_libraries(shooting_range PRIVATE physd::physd)

add_executable(shooting_range_embedded shooting_range.c)
target_link_libraries(shooting_range_embedded PRIVATE physd::embed_static)

add_library(buoyancy MODULE buoyancy.c)
set_target_properties(buoyancy PROPERTIES PREFIX "")
target_link_libraries(buoyancy PRIVATE physd::law)
