module example.com/pendulums

go 1.26.0
