export { initialValue, SchemaForm } from "./SchemaForm";
