cmake_minimum_required(VERSION 3.21)
project(SagittaExample LANGUAGES CXX)

find_package(Sagitta REQUIRED)

add_executable(find_tracks find_tracks.cpp)
target_compile_features(find_tracks PRIVATE cxx_std_17)
target_link_libraries(find_tracks PRIVATE Sagitta::sagitta)
