cmake_minimum_required(VERSION 3.16.3...3.28.0 FATAL_ERROR)

project(RadSeg)

# The three addresses are placeholders until the repository has a public home.
set(EXTENSION_HOMEPAGE "https://example.org/SlicerRadSeg")
set(EXTENSION_CONTRIBUTORS "The RadSeg developers")
set(EXTENSION_DESCRIPTION "Outlines anatomy, places landmarks and makes clinical measurements with small bundled models. Research software.")
set(EXTENSION_ICONURL "https://example.org/SlicerRadSeg/Resources/RadSeg.png")
set(EXTENSION_SCREENSHOTURLS "https://example.org/SlicerRadSeg/Resources/MedianNerveUS.png")
set(EXTENSION_DEPENDS "PyTorch")

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

add_subdirectory(RadSegModules)

# In a folder of its own, since Slicer would take a top-level script for a module.
install(
  FILES Scripts/run_headless.py
  DESTINATION ${Slicer_INSTALL_QTSCRIPTEDMODULES_LIB_DIR}/Scripts
  COMPONENT RuntimeLibraries
  )

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
