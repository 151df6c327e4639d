package grains

import "github.com/xssh/xssh/data"

func (m machine) addPlatform(grains *data.Map) {
	m.addDistribution(grains)
	m.addSystem(grains)
	m.addHardware(grains)
	m.addVirtual(grains)
}
