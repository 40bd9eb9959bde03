// The worker thread that holds the tokenizer, so that neither loading it nor a long text holds up the store.
import { parentPort } from 'node:worker_threads'
import { countFor, type TokenRequest } from './catalogue/tokens.ts'

parentPort?.on('message', (request: TokenRequest) => parentPort?.postMessage(countFor(request)))
