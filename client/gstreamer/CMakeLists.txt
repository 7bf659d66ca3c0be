file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(gsttilewire MODULE ${sources})
target_link_libraries(gsttilewire PRIVATE tilewire_shared tilewire_gstreamer tilewire_media)
set_target_properties(gsttilewire PROPERTIES INSTALL_RPATH $ORIGIN/..)
# It shares its process with other plugins, so it exports only its entry points.
target_link_options(gsttilewire PRIVATE -Wl,--exclude-libs,ALL)
if(NOT TILEWIRE_SANITIZE)  # A sanitizer's functions are the program's.
  target_link_options(gsttilewire PRIVATE -Wl,--no-undefined)
endif()
# GStreamer's macros mask one kind of enum with another.
target_compile_options(gsttilewire PRIVATE -Wno-deprecated-enum-enum-conversion)
tilewire_use_precompiled(gsttilewire)
set_source_files_properties(plugin.cc PROPERTIES COMPILE_DEFINITIONS TILEWIRE_VERSION="${PROJECT_VERSION}")
add_dependencies(gsttilewire tilewire)  # Its private cluster.
