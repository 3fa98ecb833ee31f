package clients

// ProjectOf returns the folder of the project for which path is some client's config, going by its name alone.
func ProjectOf(path string) (folder string, found bool) {
	for _, ending := range ProjectSigns().Configs {
		// Of two endings that fit, the longer tells the folder.
		if fits, ok := cutEnding(path, []string{ending}); ok && (!found || len(fits) < len(folder)) {
			folder, found = fits, true
		}
	}
	return folder, found
}
