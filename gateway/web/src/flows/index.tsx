export { Loading as default } from "../ui/States";
