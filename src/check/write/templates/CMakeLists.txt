# Add this folder with add_subdirectory, after the project's own targets.
include(${CMAKE_CURRENT_LIST_DIR}/support/tests.cmake)
