// Programs under `sluice mock record` and `sluice mock test`.
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { parse } from 'yaml'

async function run(box, args, command, env) {
  const peer = box.start(['mock', ...args, '--json', '--', ...command], { env })
  const code = await peer.end()
  if (peer.lines.length !== 1) throw new Error(`sluice exited with ${code}: ${peer.stderr}`)
  // Under --json the program's own output is on stderr, among Sluice's warnings.
  const printed = peer.stderr.replaceAll(/^sluice: .*\n/gm, '')
  return { ...JSON.parse(peer.lines[0]), code, printed, stderr: peer.stderr }
}

/** Gives the report, what the program printed, and the file as `text` and as `calls`. */
export async function mockRecord(box, command, flags = [], env = {}) {
  const report = await run(box, ['record', '--path', join(box.folder, 'mocks'), ...flags], command, env)
  const text = existsSync(report.mockFilePath ?? '') ? readFileSync(report.mockFilePath, 'utf8') : ''
  return { ...report, text, calls: parse(text)?.calls }
}

export const mockTest = (box, file, command, flags = [], env = {}) =>
  run(box, ['test', file, ...flags], command, env)
