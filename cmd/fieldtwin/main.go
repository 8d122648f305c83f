// Command fieldtwin fits physics to videos and sensors, and forecasts the field.
package main

import "github.com/fieldtwin/fieldtwin/cmd"

func main() { cmd.Main() }
