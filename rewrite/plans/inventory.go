package plans

// An Inventory lists the files that are migrated, in every project. Its JSON is the output of `status --everywhere`.
type Inventory struct {
	Version  int             `json:"version"`
	Files    []*MigratedFile `json:"files"`
	Problems []Problem       `json:"problems"`
}

// A MigratedFile holds something that a migration wrote.
type MigratedFile struct {
	Path string `json:"path"`
	// Servers names its entries that run the proxy. A lazy file, a guide and most agents have none.
	Servers []string `json:"servers"`
	// Commands are the programs that those entries run, and Missing those of them that are not there.
	Commands []string `json:"commands"`
	Missing  []string `json:"missing"`
}
