# Builds and installs libsagitta. Other projects use it by find_package(Sagitta), or by
# add_subdirectory of this folder, and link to Sagitta::sagitta.
cmake_minimum_required(VERSION 3.21)
project(Sagitta LANGUAGES C)
include(GNUInstallDirs)

find_program(GO_EXECUTABLE go REQUIRED)

# The 0 rises only if sagitta.h breaks its promise to earlier programs.
if(APPLE)
  set(soname libsagitta.0.dylib)
  set(name_flag -Wl,-install_name,@rpath/${soname})
else()
  set(soname libsagitta.so.0)
  set(name_flag -Wl,-soname,${soname})
endif()
set(library ${PROJECT_BINARY_DIR}/${soname})
set(link ${PROJECT_BINARY_DIR}/libsagitta${CMAKE_SHARED_LIBRARY_SUFFIX})

# Go knows best what is out of date, so it is always asked.
add_custom_target(sagitta_go ALL
  COMMAND ${CMAKE_COMMAND} -E env CGO_ENABLED=1
          ${GO_EXECUTABLE} build -buildmode=c-shared -buildvcs=false -trimpath
          "-ldflags=-w -extldflags=${name_flag}" -o ${PROJECT_BINARY_DIR}/go/${soname} .
  COMMAND ${CMAKE_COMMAND} -E copy_if_different ${PROJECT_BINARY_DIR}/go/${soname} ${library}
  COMMAND ${CMAKE_COMMAND} -E create_symlink ${soname} ${link}
  BYPRODUCTS ${library} ${link}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  VERBATIM)

configure_file(sagitta.h include/sagitta.h COPYONLY)
add_library(Sagitta::sagitta SHARED IMPORTED GLOBAL)
set_target_properties(Sagitta::sagitta PROPERTIES
  IMPORTED_LOCATION ${library}
  INTERFACE_INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/include)
add_dependencies(Sagitta::sagitta sagitta_go)

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Sagitta)
configure_package_config_file(SagittaConfig.cmake.in SagittaConfig.cmake
  INSTALL_DESTINATION ${package_dir}
  PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR)
install(FILES ${library} ${link} TYPE LIB)
install(FILES sagitta.h TYPE INCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/SagittaConfig.cmake DESTINATION ${package_dir})
