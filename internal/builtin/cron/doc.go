// Package cron edits users' crontabs, in the layout that Salt gives them.
package cron
