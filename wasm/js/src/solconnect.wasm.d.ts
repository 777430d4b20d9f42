/** The compiled module, as Wrangler and workerd import it. */
declare const module: WebAssembly.Module;
export default module;
