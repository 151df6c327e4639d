// Package ini is the ini states and functions.
package ini
