find_package(PNG REQUIRED)
find_package(JPEG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(gstreamer REQUIRED IMPORTED_TARGET GLOBAL
  gstreamer-1.0>=1.22 gstreamer-app-1.0 gstreamer-base-1.0 gstreamer-video-1.0)
tilewire_library(media PUBLIC tilewire_data PRIVATE PNG::PNG JPEG::JPEG ${CMAKE_DL_LIBS})
tilewire_library(gstreamer DIR gstreamer PUBLIC tilewire_data PkgConfig::gstreamer)

# Makes lib/tilewire_NAME.so, which tilewire_media loads on first use.
function(tilewire_media_module name source)
  add_library(tilewire_${name} MODULE ${source})
  set_target_properties(tilewire_${name} PROPERTIES PREFIX "")
  target_link_libraries(tilewire_${name} PRIVATE tilewire_data ${ARGN})
  add_dependencies(tilewire_media tilewire_${name})
endfunction()

tilewire_media_module(pictures opencv/picture_module.cc opencv::core opencv::imgproc opencv::imgcodecs)
tilewire_media_module(video opencv/video_module.cc opencv::core opencv::imgproc opencv::videoio)
tilewire_media_module(cameras cameras/camera_module.cc tilewire_gstreamer)
