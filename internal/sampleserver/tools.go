package sampleserver

import "github.com/modelcontextprotocol/go-sdk/mcp"

const (
	project  = "project string The project's short key, as it stands before the dash in a ticket's id."
	ticket   = "ticket string The ticket's id, such as WEB-142. Ids are not case-sensitive."
	pageSize = "limit? integer How many items to return, from 1 to 100. The default is 25."
	cursor   = "cursor? string The cursor from the previous answer, to get the page that follows it."
	notify   = "notify? boolean Whether the people who watch the ticket get a message. The default is true."
	dataset  = "dataset string The dataset that holds the table. Use list_datasets to see which there are."
	table    = "table string The table's name, without the dataset before it."
	dryRun   = "dry_run? boolean Check the request and estimate its cost, but change nothing."
)

var samples = map[string][]*mcp.Tool{
	"tracker": {
		reader("list_projects", "List the projects that you can see, each with its key, its lead and its number of open tickets.",
			"archived? boolean Include the projects that have been archived.", pageSize, cursor),
		reader("search_tickets", "Search tickets by their text and fields. Results come newest first and hold only the id, title and state; use get_ticket for the rest.",
			"query string Words to find in the title, the body or the comments.", "state? string One of open, started, blocked and done.",
			"assignee? string The login of the person who has the ticket, or me.", pageSize, cursor),
		reader("get_ticket", "Get one ticket in full: its body, state, labels, assignee, links to other tickets and the history of its changes.",
			ticket, "history? boolean Include every change made to the ticket, oldest first."),
		writer("create_ticket", "Create a ticket and return its id. Search first, so that the same fault is not filed twice.",
			project, "title string One line that says what is wrong or what is wanted.", "body? string The details, in Markdown.",
			"priority? integer From 1, the most urgent, to 4. The default is 3.", notify),
		writer("update_ticket", "Change a ticket's title, body, priority or state. A field that is left out keeps its value.",
			ticket, "title? string The new title.", "body? string The new body, in Markdown. It replaces the old one whole.",
			"state? string One of open, started, blocked and done.", notify),
		writer("assign_ticket", "Give a ticket to someone, or take it from whoever has it.",
			ticket, "assignee? string The login of the new assignee. Leave it out to unassign the ticket.", notify),
		writer("delete_ticket", "Delete a ticket with its comments and attachments. This cannot be undone; to close a ticket, use update_ticket.",
			ticket, "reason string Why the ticket is deleted. It is kept in the project's audit log."),
		reader("list_comments", "List the comments on a ticket, oldest first, with their authors and times.", ticket, pageSize, cursor),
		writer("add_comment", "Add a comment to a ticket. Write @login to bring someone into the discussion.",
			ticket, "body string The comment, in Markdown.", "internal? boolean Hide the comment from people outside the team.", notify),
		writer("link_tickets", "Record that one ticket blocks, repeats or relates to another. The other ticket gets the reverse link.",
			ticket, "other string The id of the ticket to link to.", "kind string One of blocks, duplicates and relates."),
		reader("list_sprints", "List a project's sprints with their dates, their goals and how much of their work is done.",
			project, "current? boolean Return only the sprint that is under way.", pageSize, cursor),
		writer("move_to_sprint", "Move a ticket into a sprint, or back to the backlog.",
			ticket, "sprint? integer The sprint's number. Leave it out to move the ticket to the backlog.", notify),
	},
	"warehouse": {
		reader("list_datasets", "List the datasets in the warehouse, each with its owner, its region and its size in bytes.",
			"prefix? string Return only the datasets whose names start with this text.", pageSize, cursor),
		reader("list_tables", "List the tables and views of a dataset, with their row counts and the time of their last change.", dataset, pageSize, cursor),
		reader("describe_table", "Describe a table: its columns with their types and comments, its keys, and how it is partitioned.", dataset, table),
		reader("sample_rows", "Return a few rows of a table, chosen at random, to show what its data looks like. It scans one partition only.",
			dataset, table, "columns? string The columns to return, separated by commas. The default is all of them.", pageSize),
		reader("run_query", "Run a read-only SQL query and return its rows. A query that would scan more than the limit is refused before it starts.",
			"sql string One SELECT statement. Name each table as dataset.table.", "max_bytes? integer The most that the query may scan. The default is ten gigabytes.",
			dryRun, pageSize, cursor),
		reader("explain_query", "Show the plan for a SQL query without running it: the tables and partitions that it would read, and the order of its joins.",
			"sql string The statement to explain."),
		writer("create_table", "Create a table from a list of columns, or from the result of a query.",
			dataset, table, "definition string Column definitions in SQL, or a SELECT statement whose result fills the table.",
			"partition_by? string The date column by which the table is split into partitions.", dryRun),
		writer("load_csv", "Load a CSV file into a table. Either every row is loaded or none is, and the first bad line is reported.",
			dataset, table, "path string The file to read. Its first line must name the columns.", "replace? boolean Empty the table first.", dryRun),
		writer("export_table", "Write a table to a file as CSV, JSON lines or Parquet.",
			dataset, table, "path string The file to write. Its ending chooses the format.", "filter? string A SQL condition that rows must meet."),
		writer("drop_table", "Drop a table. It can be restored for seven days, after which its data is gone for good.", dataset, table, dryRun),
	},
	"clock": {
		reader("get_time", "Get the current time in a time zone.", "zone? string A zone such as Europe/Oslo. The default is UTC."),
		reader("convert_time", "Convert a time from one zone to another.", "time string The time, in RFC 3339 form.", "zone string The zone to convert to."),
	},
}
