# Defines the targets anyblas::anyblas, which is shared, and anyblas::static.
if(NOT TARGET anyblas::anyblas)
  get_filename_component(_anyblas_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

  add_library(anyblas::anyblas SHARED IMPORTED)
  set_target_properties(anyblas::anyblas PROPERTIES
    IMPORTED_LOCATION "${_anyblas_prefix}/lib/libanyblas.so"
    IMPORTED_SONAME libanyblas.so)

  add_library(anyblas::static STATIC IMPORTED)
  set_target_properties(anyblas::static PROPERTIES
    IMPORTED_LOCATION "${_anyblas_prefix}/lib/libanyblas.a"
    INTERFACE_LINK_LIBRARIES "pthread;dl;m")

  set_target_properties(anyblas::anyblas anyblas::static PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_anyblas_prefix}/include;${_anyblas_prefix}/include/anyblas")
  unset(_anyblas_prefix)
endif()
