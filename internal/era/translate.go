package era

import (
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/upstream"
	"mcpbudget/internal/wire"
)

// The values of resultType.
const (
	Complete      = "complete"
	InputRequired = "input_required"
	Task          = "task"
)

// ParamsFor returns params as a server of the given era takes them. client and logLevel are those of a legacy session.
// refusal, if not "", is the error that the request is to be answered with.
func (r *Request) ParamsFor(modernServer bool, params string, client upstream.Client, logLevel string) (_, refusal string) {
	switch {
	case modernServer && r.Modern:
	case modernServer:
		params = client.Stamp(params)
		if logLevel != "" {
			params = wire.SetMeta(params, wire.MetaLogLevel, wire.Quote(logLevel))
		}
	case r.Modern && r.State != "" && r.State != visitState:
		// Passing it on would do the work a second time.
		return "", failure(wire.CodeInvalidParams, "Invalid requestState: it has been used or has expired")
	case r.Modern && r.Retry:
		params = wire.Set(wire.WithoutModernMeta(params), "inputResponses", "", "requestState", "")
	default:
		params = wire.WithoutModernMeta(params)
	}
	return params, ""
}

// ResultType returns the type of a server's result. In the legacy era every result is complete.
func ResultType(modernServer bool, result string) string {
	if modernServer {
		if named := gjson.Get(result, "resultType").Str; named != "" {
			return named
		}
	}
	return Complete
}

// BecameTask reports whether a result says, in the way of either era, that the work goes on as a task.
func (r *Request) BecameTask(resultType, result string) bool {
	return resultType == Task || (r.Task && wire.IsObject(gjson.Get(result, "task").Raw))
}

// FromLegacyResult adds to a complete result in the legacy form what the request's era needs.
func (r *Request) FromLegacyResult(result string) string {
	if !r.Modern || !wire.IsObject(result) {
		return result
	}
	additions := []string{"resultType", `"` + Complete + `"`}
	if strings.HasSuffix(r.Method, "/list") || r.Method == "resources/read" || r.Method == "server/discover" {
		additions = append(additions, "ttlMs", "0", "cacheScope", `"private"`)
	}
	return wire.Set(result, additions...)
}

// FromLegacyError returns a legacy server's error response as the request's era has it.
func (r *Request) FromLegacyError(response wire.Message) wire.Message {
	switch code := response.Code(); {
	case r.Modern && code == wire.CodeNoResource:
		return wire.Message{Error: wire.Set(response.Error, "code", strconv.Itoa(r.NoResourceCode()))}
	case r.TakesInput() && code == wire.CodeVisitURL:
		var requests []wire.Message
		for params := range wire.Items(wire.Get(response.Error, "data", "elicitations")) {
			requests = append(requests, wire.Message{Method: "elicitation/create", Params: params})
		}
		return wire.Message{Result: AskForInput(requests, visitState)}
	}
	return response
}

// LegacyToolResult removes a structuredContent that the legacy era does not allow. If that was all, it becomes text.
func LegacyToolResult(result string) string {
	structured := wire.Get(result, "structuredContent")
	if structured == "" || wire.IsObject(structured) {
		return result
	}
	result = wire.Set(result, "structuredContent", "")
	if !gjson.Get(result, "content.0").Exists() {
		result = wire.WithText(result, structured)
	}
	return result
}

// LegacyTool drops from a definition an output schema that the legacy era does not allow.
func LegacyTool(tool string) string {
	if schema := wire.Get(tool, "outputSchema"); schema != "" && wire.Get(schema, "type") != `"object"` {
		return wire.Set(tool, "outputSchema", "")
	}
	return tool
}
