package langflow

import "fmt"

// translator returns the function that translates a component, or nil. Many types have had several names.
func translator(c *component) func(*component) {
	switch {
	case c.isPrompt():
		return prompt
	case c.isOutput():
		return output
	case c.isRouter():
		return ifElse
	case c.isLoop():
		return loop
	case c.isModel():
		return languageModel
	}
	switch c.kind {
	case "ChatInput":
		return chatInput
	case "TextInput":
		return textInput
	case "Webhook":
		return webhook
	case "Pass":
		return pass
	case "RunFlow", "SubFlow", "FlowTool":
		return runFlow
	case "Agent", "ToolCallingAgent", "OpenAIToolsAgent", "XMLAgent":
		return agent
	case "StructuredOutput", "StructuredOutputComponent":
		return structuredOutput
	case "BatchRunComponent", "BatchRun":
		return batchRun
	case "Memory":
		return memory
	case "StoreMessage":
		return storeMessage
	case "ParserComponent", "parser", "Parser", "ParseData", "ParseDataFrame":
		return parser
	case "CombineText":
		return combineText
	case "SplitText", "CharacterTextSplitter", "RecursiveCharacterTextSplitter":
		return splitText
	case "TypeConverterComponent", "TypeConverter", "MessagetoData", "MessageToData", "DataToDataFrame":
		return typeConverter
	case "RegexExtractorComponent":
		return regexExtractor
	case "DataOperations":
		return dataOperations
	case "DataFrameOperations":
		return tableOperations
	case "FilterData":
		return filterData
	case "CreateList":
		return createList
	case "JSONtoData":
		return parseJSONText
	case "CalculatorComponent", "CalculatorTool", "Calculator":
		return calculator
	case "CurrentDate":
		return currentDate
	case "PythonREPLComponent", "PythonREPLTool":
		return python
	case "MCPTools", "MCP", "MCPSse":
		return mcp
	case "URL", "URLComponent":
		return fetchPages
	case "File":
		return readFile
	case "APIRequest":
		return apiRequest
	case "TavilySearchComponent", "TavilyAISearch":
		return tavily
	case "UnifiedWebSearch", "WebSearchNoAPI", "DuckDuckGoSearchComponent", "DuckDuckGoSearch":
		return webSearch
	case "SearXNGTool":
		return searxng
	case "SearchComponent", "SearchAPI":
		return searchAPI
	case "GoogleSerperAPICore", "GoogleSerperAPI":
		return serper
	case "AgentQL":
		return agentQL
	case "ApifyActors":
		return apify
	case "ArXivComponent":
		return arxiv
	case "WikipediaComponent", "WikipediaAPI":
		return wikipedia
	case "TextEmbedderComponent":
		return textEmbedder
	case "KnowledgeRetrieval", "KnowledgeIngestion", "KBRetrieval", "KBIngestion", "KnowledgeBase", "Knowledge", "LocalDB",
		"AstraDB", "Cassandra", "Chroma", "Clickhouse", "Couchbase", "Elasticsearch", "FAISS", "HCD", "Milvus", "MongoDBAtlasVector",
		"OpenSearch", "pgvector", "Pinecone", "QdrantVectorStoreComponent", "Redis", "SupabaseVectorStore", "Upstash", "Weaviate":
		return vectorStore
	}
	return nil
}

// unknown says why a component without a translator is not supported.
func unknown(c *component) string {
	switch {
	case c.is("SaveToFile", "Directory"):
		return "It works on the files of Langflow's host, which no flow can reach. Use s3_upload, load_document or the run's output."
	case c.is("CustomComponent", "Component", "PythonFunction", "PythonCodeStructuredTool") || c.node.Get("edited").Bool():
		return fmt.Sprintf("%s is custom Python for Langflow, which is never run. Write it as a code node.", c.title)
	}
	return fmt.Sprintf("Headrace has no counterpart of the Langflow component %q. Call its service with http or mcp, or write it as a code node.", c.kind)
}
