// Runs the WebAssembly module that the first argument names.
import { readFileSync } from "node:fs";

const write = (start, len) => process.stdout.write(new Uint8Array(instance.exports.memory.buffer, start, len).slice());
const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]), { host: { write } });
process.exitCode = instance.exports.main(0, 0);
