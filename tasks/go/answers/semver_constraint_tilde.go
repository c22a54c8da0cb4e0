package semver

import "testing"

func TestConstraintTilde(t *testing.T) {
	rows := []struct {
		constraint, version, message string
	}{
		{"~2.4.1", "2.4.1", ""},
		{"~2.4.1", "2.4.8", ""},
		{"~2", "2.7.0", ""},
		{"~0.0.0", "5.1.0", ""},
		{"~2.4.1-a", "2.4.2-b", ""},
		{"~2.4.1", "2.4.2-b", "2.4.2-b is a prerelease version and the constraint is only looking for release versions"},
		{"~2.4.1", "2.4.0", "2.4.0 is less than 2.4.1"},
		{"~2.0.0", "3.0.0", "3.0.0 does not have same major version as 2.0.0"},
		{"~0", "1.0.0", "1.0.0 does not have same major version as 0"},
		{"~0.0", "0.1.0", "0.1.0 does not have same major and minor version as 0.0"},
		{"~0.0.3", "0.1.0", "0.1.0 does not have same major and minor version as 0.0.3"},
		{"~0.4.0", "0.5.0", "0.5.0 does not have same major and minor version as 0.4.0"},
	}
	for _, row := range rows {
		parsed, err := parseConstraint(row.constraint)
		if err != nil {
			t.Fatal(err)
		}
		got, err := constraintTilde(MustParse(row.version), parsed)
		message := ""
		if err != nil {
			message = err.Error()
		}
		if got != (row.message == "") || message != row.message {
			t.Errorf("%+v: got %v, %q", row, got, message)
		}
	}
}
