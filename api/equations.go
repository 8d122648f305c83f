package api

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/fieldtwin/fieldtwin/jobs"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// listEquations lists the registry.
//
//	@Summary	List the equations, with their parameters
//	@Tags	equations
//	@Security	Token
//	@Produce	json
//	@Success	200	{object}	jobs.Page[pdes.Equation]
//	@Failure	default	{object}	Problem
//	@Router	/v1/pdes [get]
func listEquations(c *gin.Context) {
	respond(c, http.StatusOK, jobs.Page[*pdes.Equation]{Items: pdes.All()}, nil)
}

// getEquation shows one equation.
//
//	@Summary	Get an equation, with its parameters, units, bounds and defaults
//	@Tags	equations
//	@Security	Token
//	@Produce	json
//	@Param	name	path	string	true	"The equation's name"	default(heat)
//	@Success	200	{object}	pdes.Equation
//	@Failure	default	{object}	Problem
//	@Router	/v1/pdes/{name} [get]
func getEquation(c *gin.Context) {
	equation, err := pdes.Lookup(c.Param("name"))
	if err != nil {
		refuse(c, http.StatusNotFound, problemOf(err).Detail)
		return
	}
	respond(c, http.StatusOK, equation, nil)
}
