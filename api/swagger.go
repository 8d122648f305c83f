package api

import (
	"net/http"

	"github.com/gin-gonic/gin"
	swaggerfiles "github.com/swaggo/files"
	ginswagger "github.com/swaggo/gin-swagger"

	"github.com/fieldtwin/fieldtwin/docs/swagger"
)

func mountSwagger(router gin.IRoutes) {
	viewer := ginswagger.WrapHandler(swaggerfiles.NewHandler(), ginswagger.DefaultModelsExpandDepth(0))
	router.GET("/swagger/*file", func(c *gin.Context) {
		c.Header("X-Frame-Options", "DENY")
		switch c.Param("file") {
		case "/":
			c.Redirect(http.StatusFound, "index.html")
		case "/doc.json":
			c.Data(http.StatusOK, "application/json", swagger.JSON)
		case "/rod.csv":
			c.Header("Content-Disposition", "attachment")
			c.Data(http.StatusOK, "text/csv", swagger.Rod())
		default:
			viewer(c)
		}
	})
}
