# The font is built into the program, so that a worker needs no font files and all draw alike.
find_package(Freetype REQUIRED)
find_file(TILEWIRE_FONT DejaVuSans-Bold.ttf REQUIRED PATHS /usr/share/fonts
  PATH_SUFFIXES truetype/dejavu dejavu dejavu-sans-fonts TTF DOC "The TrueType font of captions")
tilewire_library(font PUBLIC tilewire_base PRIVATE Freetype::Freetype)
set_property(SOURCE font.cc APPEND PROPERTY OBJECT_DEPENDS ${TILEWIRE_FONT})
set_property(SOURCE font.cc APPEND PROPERTY COMPILE_DEFINITIONS TILEWIRE_FONT="${TILEWIRE_FONT}")
