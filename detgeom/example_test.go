package detgeom_test

import (
	"fmt"
	"log"

	"github.com/sagitta-hep/sagitta/detgeom"
)

func ExampleLoad() {
	d, err := detgeom.Load("cms-barrel") // or the path of a TOML file
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %d layers in %v T\n", d.Name, len(d.Layers), d.Field.Bz)
	// Output: cms-barrel: 13 layers in 3.8 T
}

func ExampleField_At() {
	field := detgeom.TrackML().Field
	for _, z := range []float64{0, 2500} {
		bz, br := field.At(500, z)
		fmt.Printf("z = %v mm: Bz = %.1f T, and Br is %.1f T\n", z, bz, max(br, -br))
	}
	// Output:
	// z = 0 mm: Bz = 2.0 T, and Br is 0.0 T
	// z = 2500 mm: Bz = 1.0 T, and Br is 0.2 T
}

func ExampleDetector_Validate() {
	d := detgeom.Barrel12()
	d.Layers[2].Efficiency = 99
	fmt.Println(d.Validate())
	// Output: detgeom: layer[3].efficiency is 99, but must be from 0 to 1
}
