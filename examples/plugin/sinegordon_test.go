package main

import (
	"testing"

	"github.com/fieldtwin/fieldtwin/pdes/pdestest"
)

func TestConformance(t *testing.T) { pdestest.Run(t, "sine-gordon") }
