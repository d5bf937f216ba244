# Builds the examples that are installed beside this file.
cmake_minimum_required(VERSION 3.13)
project(physd_examples C)

find_package(physd 0.1 REQUIRED)

add_executable(shooting_range shooting_range.c)
target_link_libraries(shooting_range PRIVATE physd::physd)

add_executable(shooting_range_embedded shooting_range.c)
target_link_libraries(shooting_range_embedded PRIVATE physd::embed_static)

file(GLOB part_sources parts/*.c)
add_library(parts STATIC ${part_sources})
target_include_directories(parts PRIVATE $<TARGET_PROPERTY:physd::physd,INTERFACE_INCLUDE_DIRECTORIES>)

# These play beside a daemon, most of them in the scene of the same name.
file(GLOB games *.c)
list(FILTER games EXCLUDE REGEX "(shooting_range|buoyancy)[.]c$")
foreach(source ${games})
    get_filename_component(game ${source} NAME_WE)
    add_executable(${game} ${source})
    target_link_libraries(${game} PRIVATE parts physd::physd m)
endforeach()

file(GLOB arena_sources arena/*.c)
add_executable(arena ${arena_sources})
target_link_libraries(arena PRIVATE parts physd::embed_static m)

add_library(buoyancy MODULE buoyancy.c)
set_target_properties(buoyancy PROPERTIES PREFIX "")
target_link_libraries(buoyancy PRIVATE physd::law)
