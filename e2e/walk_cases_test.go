package e2e

// walkCase says how to call one method, and who may.
type walkCase struct {
	// roles may call it, beside admin. They are stated here again, so that a change to the protos cannot widen them unnoticed.
	roles string
	// request is JSON, in which each $WORD stands for something of the owner's; see tenant.fill.
	request string
	// Another workspace's admin must get NOT_FOUND, unless one of these is set.
	//
	// refusal is the reason that it gets instead.
	refusal string
	// shows is what the owner's reply has and the other's lacks.
	shows string
	// misses is what the other's reply has and the owner's lacks.
	misses string
	// namesNothing says that the request can name nothing that a workspace has already.
	namesNothing bool
}

const (
	adminOnly    = ""
	operatorOnly = "(operator)"
	servicesOnly = "(services)"
	editors      = "editor"
	readers      = "editor viewer"
	runners      = "editor caller"
	overseers    = "editor approver viewer"
	anyRole      = "editor approver viewer caller"
)

func walkCases() map[string]walkCase {
	const (
		flow     = `{"kind": "flow", "name": "$FLOW"}`
		calling  = `{"sources": [{"text": "{name: $NEW, nodes: [{name: A, start: {}}, {name: B, subflow: {flow: ours-gated}}, {name: C, output: {}}]}"}]}`
		ingest   = `{"name": "$BASE", "documents": [{"id": "$NEW", "text": "More text."}], "embedding_model": "ours-llm/m"}`
		document = `{"name": "ours-base", "id": "$DOCUMENT"}`
		task     = `{"session_id": "$SANDBOX", "task_id": "$TASK"}`
	)
	cases := map[string]walkCase{
		"DefinitionService.Validate":         {roles: editors, request: calling, misses: "no flow"},
		"DefinitionService.Publish":          {roles: editors, request: calling, refusal: "INVALID_FLOW"},
		"DefinitionService.GetDefinition":    {roles: readers, request: `{"kind": "connection", "name": "ours-llm"}`},
		"DefinitionService.ListDefinitions":  {roles: readers, request: `{"kind": "connection"}`, shows: "ours-llm"},
		"DefinitionService.ListRevisions":    {roles: readers, request: flow},
		"DefinitionService.SetAlias":         {roles: editors, request: `{"kind": "flow", "name": "$FLOW", "alias": "prod"}`},
		"DefinitionService.Rollback":         {roles: editors, request: flow},
		"DefinitionService.Diff":             {roles: readers, request: flow},
		"DefinitionService.DeleteDefinition": {roles: editors, request: flow},

		"FlowService.GetFlow":        {roles: readers, request: `{"name": "ours-gated"}`},
		"FlowService.ListFlows":      {roles: readers, request: `{"page_size": 1000}`, shows: "ours-gated"},
		"FlowService.ImportFlow":     {roles: readers, request: `{"source": {"text": "{\"data\": {\"nodes\": [{\"id\": \"a\", \"data\": {\"type\": \"ChatOutput\", \"node\": {\"template\": {}}}}], \"edges\": []}}"}}`, namesNothing: true},
		"FlowService.GetSignature":   {roles: runners, request: `{"name": "ours-gated"}`},
		"FlowService.ListSignatures": {roles: runners, request: `{"page_size": 1000}`, shows: "ours-gated"},
		"FlowService.DrawFlow":       {roles: readers, request: `{"name": "ours-gated"}`},
		"FlowService.ListStarters":   {roles: readers, request: `{}`, namesNothing: true},
		"FlowService.GetCatalog":     {roles: readers, request: `{}`, namesNothing: true},

		"KeyService.CreateKey": {roles: adminOnly, request: `{"name": "$NEW", "role": "viewer"}`, shows: "$WORKSPACE"},
		"KeyService.ListKeys":  {roles: adminOnly, request: `{}`, shows: "walking-viewer"},
		"KeyService.DeleteKey": {roles: adminOnly, request: `{"name": "$KEY"}`},
		"KeyService.GetMe":     {roles: anyRole, request: `{}`, shows: "$WORKSPACE"},

		"KeyService.CreateSignInCode": {roles: anyRole, request: `{}`, namesNothing: true},
		"KeyService.SignOut":          {roles: anyRole, request: `{}`, namesNothing: true},
		"SignInService.SignIn":        {roles: servicesOnly},

		"WorkspaceService.CreateWorkspace": {roles: operatorOnly, request: `{"name": "$NEW"}`},
		"WorkspaceService.GetWorkspace":    {roles: anyRole, request: `{"name": "$WORKSPACE"}`},
		"WorkspaceService.ListWorkspaces":  {roles: anyRole, request: `{}`, shows: "$WORKSPACE"},
		"WorkspaceService.UpdateWorkspace": {roles: operatorOnly, request: `{"name": "$WORKSPACE", "limits": {"max_queued_runs": 5000}}`},
		"WorkspaceService.IssueAdminKey":   {roles: operatorOnly, request: `{"name": "$WORKSPACE", "key_name": "$NEW"}`},

		"AuditService.ListAuditEvents":          {roles: adminOnly, request: `{"workspace": "$WORKSPACE"}`},
		"EncryptionService.GetEncryptionStatus": {roles: operatorOnly, request: `{}`},
		"EncryptionService.RotateEncryptionKey": {roles: operatorOnly, request: `{}`},

		"RunService.StartRun":      {roles: runners, request: `{"flow": "ours-gated"}`},
		"RunService.GetRun":        {roles: anyRole, request: `{"id": "$ENDED"}`},
		"RunService.ListRuns":      {roles: overseers, request: `{"session_id": "ours-session"}`, shows: "$RUN"},
		"RunService.ListSteps":     {roles: readers, request: `{"id": "$ENDED"}`},
		"RunService.GetRunSource":  {roles: readers, request: `{"id": "$ENDED"}`},
		"RunService.RecordRun":     {roles: editors, request: `{"id": "$ENDED"}`},
		"RunService.WatchRun":      {roles: anyRole, request: `{"id": "$ENDED"}`},
		"RunService.CancelRun":     {roles: runners, request: `{"id": "$WAITING"}`},
		"RunService.ForkRun":       {roles: editors, request: `{"id": "$WAITING", "step": "Gate"}`},
		"RunService.DeleteRun":     {roles: editors, request: `{"id": "$ENDED"}`},
		"RunService.DeleteSession": {roles: editors, request: `{"id": "$SESSION", "runs": true}`},

		"TriggerService.ListTriggers":   {roles: readers, request: `{}`, shows: "ours-trigger"},
		"TriggerService.ListCallbacks":  {roles: "editor viewer caller", request: `{"id": "$ENDED"}`},
		"WebhookService.ReceiveWebhook": {roles: servicesOnly},

		"ApprovalService.ListApprovals": {roles: overseers, request: `{"page_size": 1000}`, shows: "$RUN"},
		"ApprovalService.GetApproval":   {roles: overseers, request: `{"id": "$APPROVAL"}`},
		"ApprovalService.Approve":       {roles: "approver", request: `{"id": "$APPROVAL"}`},
		"ApprovalService.Reject":        {roles: "approver", request: `{"id": "$APPROVAL"}`},

		"FileService.UploadFile":   {roles: runners, request: `{"name": "a.txt", "data": "aGk="}`, namesNothing: true},
		"FileService.DownloadFile": {roles: anyRole, request: `{"id": "$FILE"}`},
		"FileService.DeleteFile":   {roles: editors, request: `{"id": "$FILE"}`},

		"ModelService.Chat":           {roles: runners, request: `{"model": "ours-chat/m", "messages": [{"role": "user", "parts": [{"text": "hi"}]}]}`},
		"ModelService.Embed":          {roles: runners, request: `{"model": "ours-llm/m", "texts": ["hi"]}`},
		"ModelService.Rerank":         {roles: runners, request: `{"model": "ours-llm/m", "query": "hi", "texts": ["hi"]}`},
		"ModelService.GenerateImage":  {roles: runners, request: `{"model": "ours-llm/m", "prompt": "hi"}`},
		"ModelService.ListModels":     {roles: "editor viewer caller", request: `{}`, shows: "ours-llm"},
		"ModelService.TestConnection": {roles: editors, request: `{"connection": "ours-llm"}`},

		"SpendingService.GetUsage":     {roles: readers, request: `{"group_by": ["model"]}`, shows: "ours-llm"},
		"SpendingService.SetBudget":    {roles: adminOnly, request: `{"key": "ours-budget", "limit": 7}`, namesNothing: true},
		"SpendingService.ListBudgets":  {roles: readers, request: `{}`, shows: "ours-listed"},
		"SpendingService.DeleteBudget": {roles: adminOnly, request: `{"key": "$BUDGET"}`},

		"RetrievalService.GetKnowledgeBase":    {roles: readers, request: `{"name": "$BASE"}`},
		"RetrievalService.ListKnowledgeBases":  {roles: readers, request: `{}`, shows: "ours-base"},
		"RetrievalService.DeleteKnowledgeBase": {roles: editors, request: `{"name": "$BASE"}`},
		"RetrievalService.Ingest":              {roles: editors, request: ingest},
		"RetrievalService.StreamIngest":        {roles: editors, request: ingest},
		"RetrievalService.GetDocument":         {roles: readers, request: document},
		"RetrievalService.ListDocuments":       {roles: readers, request: `{"name": "$BASE"}`},
		"RetrievalService.DeleteDocument":      {roles: editors, request: document},
		"RetrievalService.Search":              {roles: "editor viewer caller", request: `{"name": "$BASE", "query": "text", "mode": "keyword"}`},
		"RetrievalService.Extract":             {roles: editors, request: `{"filename": "a.txt", "data": "aGk="}`, namesNothing: true},

		"GuardrailService.Check": {roles: runners, request: `{"name": "ours-policy", "text": "hi"}`},
		"GuardrailService.Score": {roles: runners, request: `{"text": "The sky is blue.", "context": "The sky is blue.", "model": "ours-judge/m"}`},

		"SandboxService.Execute":        {roles: editors, request: `{"source": "print(1)"}`, namesNothing: true},
		"SandboxService.GetStatus":      {roles: editors, request: `{}`, namesNothing: true},
		"SandboxService.StartSession":   {roles: editors, request: `{}`, namesNothing: true},
		"SandboxService.ExecuteCode":    {roles: editors, request: `{"session_id": "$SANDBOX", "source": "print(1)"}`},
		"SandboxService.ExecuteCommand": {roles: editors, request: `{"session_id": "$SANDBOX", "command": "true"}`},
		"SandboxService.StartTask":      {roles: editors, request: `{"session_id": "$SANDBOX", "command": "true"}`},
		"SandboxService.GetTask":        {roles: editors, request: task},
		"SandboxService.StopTask":       {roles: editors, request: task},
		"SandboxService.WriteFiles":     {roles: editors, request: `{"session_id": "$SANDBOX", "files": [{"name": "a.txt"}]}`},
		"SandboxService.ReadFiles":      {roles: editors, request: `{"session_id": "$SANDBOX", "paths": ["$PATH"]}`},
		"SandboxService.ListFiles":      {roles: editors, request: `{"session_id": "$SANDBOX"}`},
		"SandboxService.RemoveFiles":    {roles: editors, request: `{"session_id": "$SANDBOX", "paths": ["$PATH"]}`},
		"SandboxService.StopSession":    {roles: editors, request: `{"session_id": "$SPARE_SANDBOX"}`},
	}
	for _, name := range []string{
		"Authenticate", "GetWorkspace", "GetIdentity", "RecordAudit", "RecordDenials", "ResolveBundle",
		"OpenConnection", "GetModel", "GetKnowledgeBase", "GetGuardrail", "ListNames", "ListTriggerOwners", "ReadTriggers",
	} {
		cases["LookupService."+name] = walkCase{roles: servicesOnly}
	}
	return cases
}
