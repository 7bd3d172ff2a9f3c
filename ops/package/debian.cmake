# The .deb that `cpack` makes. dpkg-shlibdeps finds the libraries that it depends on.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "Sleet maintainers <sleet@example.com>" CACHE STRING "The .deb's Maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "exact stream processor for cold-chain monitoring")
set(CPACK_PACKAGE_DESCRIPTION "Runs topologies of spouts and bolts on Apache Kafka and Redis. Holds the program,
the shipped topologies, and the headers and library for plug-ins.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, tzdata")
# For `sleet demo`. A service may keep its state on another host.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS redis-server)
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_LIST_DIR}/debian/*)
include(CPack)
