import { createReadStream, rmSync, statSync } from 'node:fs'
import type { ServerResponse } from 'node:http'
import { pipeline } from 'node:stream'

/** Gives an export to the browser, once. */
export function download(file: string | undefined, response: ServerResponse): void {
  const stats = file === undefined ? undefined : statSync(file, { throwIfNoEntry: false })
  if (!file || !stats)
    return void response.writeHead(404, { 'content-type': 'text/plain' }).end('Export it again.\n')
  response.writeHead(200, {
    'content-type': 'application/octet-stream',
    'content-disposition': 'attachment',
    'content-length': stats.size,
    'cache-control': 'no-store',
  })
  const content = createReadStream(file).on('close', () => rmSync(file, { force: true }))
  pipeline(content, response, () => {})
}
