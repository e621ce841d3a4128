# cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(rank_one_update C)

find_package(anyblas 0.1 REQUIRED)

add_executable(rank_one_update rank_one_update.c)
target_link_libraries(rank_one_update anyblas::anyblas)

add_executable(rank_one_update_static rank_one_update.c)
target_link_libraries(rank_one_update_static anyblas::static)
