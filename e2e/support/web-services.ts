// Loopback services for programs to call: HTTP, HTTPS and gRPC, and a proxy of the user's.
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import http from 'node:http'
import http2 from 'node:http2'
import https from 'node:https'
import { connect } from 'node:net'
import { join } from 'node:path'
import { generate } from 'selfsigned'

/** A certificate for `localhost` and 127.0.0.1, and the file of its authority. */
export async function certificates(box, name = 'ca.pem') {
  const options = { keyType: 'ec', algorithm: 'sha256' }
  const authority = await generate([{ name: 'commonName', value: `Throwaway ${name}` }], {
    ...options,
    extensions: [{ name: 'basicConstraints', cA: true }],
  })
  const altNames = [
    { type: 2, value: 'localhost' },
    { type: 7, ip: '127.0.0.1' },
  ]
  const own = await generate([{ name: 'commonName', value: 'service' }], {
    ...options,
    ca: { key: authority.private, cert: authority.cert },
    extensions: [{ name: 'subjectAltName', altNames }],
  })
  const caFile = join(box.folder, name)
  writeFileSync(caFile, authority.cert)
  return { caFile, key: own.private, cert: own.cert }
}

/** Listens until `stop` or the test's end. */
export async function started(box, server) {
  const sockets = new Set()
  server.on('connection', (socket) => sockets.add(socket.on('error', () => {})))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const stop = () => {
    server.close()
    for (const socket of sockets) socket.destroy()
  }
  box.defer(stop)
  return { server, port: server.address().port, stop }
}

/** One handler behind plain HTTP, HTTPS with only HTTP/1, and HTTPS with HTTP/2. */
export async function webServices(box, handle) {
  const { caFile, ...keys } = await certificates(box)
  const all = await Promise.all(
    [
      http.createServer(handle),
      https.createServer(keys, handle),
      http2.createSecureServer({ ...keys, allowHTTP1: true }, handle),
    ].map((server) => started(box, server)),
  )
  const [plain, secure, modern] = all.map(({ port }) => port)
  return {
    caFile,
    servers: all.map(({ server }) => server),
    origins: [`http://127.0.0.1:${plain}`, `https://localhost:${secure}`, `https://127.0.0.1:${modern}`],
    stop: () => all.forEach(({ stop }) => stop()),
  }
}

/** Leads to loopback ports only, whatever host is named. `seen` has each request's line and login. */
export async function usersProxy(box) {
  const seen = []
  const note = ({ method, url, headers }) =>
    seen.push(`${method} ${url} ${atob(headers['proxy-authorization']?.slice(6) ?? '')}`)
  const server = http.createServer((request, response) => {
    note(request)
    const { port, pathname: path } = new URL(request.url)
    request.pipe(http.request({ host: '127.0.0.1', port, path }, (answer) => answer.pipe(response)))
  })
  server.on('connect', (request, near) => {
    note(request)
    const far = connect(Number(request.url.split(':')[1]), '127.0.0.1', () =>
      near.write('HTTP/1.1 200 OK\r\n\r\n'),
    )
    near.pipe(far.on('error', () => {})).pipe(near)
  })
  return { seen, ...(await started(box, server)) }
}

/** Whatever proxy this machine has is no part of a test. */
export const NO_PROXIES = Object.fromEntries(
  Object.keys(process.env)
    .filter((name) => /_proxy$/i.test(name))
    .map((name) => [name, '']),
)
