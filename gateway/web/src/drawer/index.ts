export { TestDrawer } from "./TestDrawer";
