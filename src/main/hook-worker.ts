// The entry of the thread that runs one hook.
import { parentPort, workerData } from 'node:worker_threads'
import { hostHook } from './hooks/host.ts'

if (parentPort) void hostHook(parentPort, String(workerData))
