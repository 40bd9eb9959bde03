import { setFlagsFromString } from 'node:v8'

/**
 * Under steady traffic Node 24 lets its young generation grow to over 100 MB, and a client runs one proxy for each of
 * its servers. Electron may have frozen V8's flags, and setting one would then end the process.
 */
export function keepHeapSmall(): void {
  if (!process.versions.electron) setFlagsFromString('--semi-space-growth-factor=1')
}
