// Package docker manages containers, images, networks and volumes through the Engine API of Docker or Podman.
// The setting docker.url or the variable DOCKER_HOST names the engine; it is unix:///var/run/docker.sock otherwise.
//
// Tested on a real Docker 20.10 and Podman 4.3, and once on Docker 26.1 and Podman 5.4.
package docker
