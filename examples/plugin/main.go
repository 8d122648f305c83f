// Pendulums is fieldtwin with one more equation, registered from outside its module.
package main

import "github.com/fieldtwin/fieldtwin/cmd"

func main() { cmd.Main() }
