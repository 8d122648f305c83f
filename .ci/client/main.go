// This program runs a fit through a client that go-swagger has generated. See ../generated-client.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"log"
	"math"
	"os"
	"time"

	"generated/client"
	"generated/client/datasets"
	"generated/client/jobs"
	"generated/models"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	c := client.NewHTTPClientWithConfig(nil, client.DefaultTransportConfig().WithHost(os.Args[1]).WithSchemes([]string{"http"}))
	meta := `{"sensors": {"T1": 0, "T2": 0.03, "T3": 0.06, "T4": 0.10, "T5": 0.16}}`
	table := must(c.Datasets.PostV1Datasets(datasets.NewPostV1DatasetsParams().WithFile(must(os.Open(os.Args[2]))).WithMeta(&meta), nil))
	fit := &models.JobsAssimilateSpec{Dataset: table.Payload.ID, Physics: &models.StatfemPhysics{
		Pde: "whirl", Params: map[string]any{"diffusivity": 1e-4}, Learn: []string{"diffusivity"},
		Mesh:     &models.StatfemMeshSpec{Interval: []float64{0, 0.3}, Elements: new(int64(30))},
		Boundary: map[string]models.PdesBoundary{"left": {Sensor: "T1"}, "right": {Flux: new(0.0)}},
	}}
	request := jobs.NewPostV1JobsParams().WithSpec(&models.JobsSpec{Assimilate: fit})
	_, err := c.Jobs.PostV1Jobs(request, nil)
	if refusal, ok := errors.AsType[*jobs.PostV1JobsDefault](err); !ok || refusal.Payload.Field != "assimilate.physics.pde" {
		log.Fatalf("an unknown equation gave %v", err)
	}

	fit.Physics.Pde = "heat"
	job := must(c.Jobs.PostV1Jobs(request, nil)).Payload
	for job.State == models.JobsStateQueued || job.State == models.JobsStateRunning {
		time.Sleep(100 * time.Millisecond)
		job = must(c.Jobs.GetV1JobsID(jobs.NewGetV1JobsIDParams().WithID(job.ID), nil)).Payload
	}
	if job.Error != nil {
		log.Fatal(*job.Error)
	}
	if flux := job.Spec.Assimilate.Physics.Boundary["right"].Flux; flux == nil {
		log.Fatal("a flux of zero was dropped")
	}
	var result models.JobsAssimilateResult
	if err := result.UnmarshalBinary(must(json.Marshal(job.Result))); err != nil {
		log.Fatal(err)
	}
	var field bytes.Buffer
	_, _, err = c.Jobs.GetV1JobsIDArtifactsName(jobs.NewGetV1JobsIDArtifactsNameParams().WithID(job.ID).WithName("field.npz"), nil, &field)
	found := result.Parameters["diffusivity"].Estimate
	if err != nil || !bytes.HasPrefix(field.Bytes(), []byte("PK")) || !(math.Abs(found/3.4e-5-1) < 0.05) {
		log.Fatalf("the diffusivity is %g, and field.npz has %d bytes: %v", found, field.Len(), err)
	}
}
