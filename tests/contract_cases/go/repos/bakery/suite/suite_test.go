package suite

import (
	"reflect"
	"testing"
)

type orders struct{}

func TestOrders(t *testing.T) {
	suite := reflect.ValueOf(orders{})
	for i := range suite.NumMethod() {
		suite.Method(i).Interface().(func(*testing.T))(t)
	}
}
