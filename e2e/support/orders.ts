// The services of fixtures/orders-server.js.
import { EventEmitter } from 'node:events'
import { writeFileSync } from 'node:fs'
import { createServer } from 'node:https'
import { join } from 'node:path'
import pg from 'pg'
import { generate } from 'selfsigned'
import { listen } from '../../src/main/system/addresses.ts'
import { startPostgres } from './postgres.ts'

const CUSTOMER = { login: 'ada', name: 'Ada <b>Lovelace</b>', plan: 'team', api_key: 'k-7Hq2LmZx91' }
const ORDERS = `CREATE TABLE orders (id int, customer text, item text, total numeric, shipped_on date);
INSERT INTO orders VALUES (1041, 'ada', 'Desk lamp', 49.90, '2026-11-03'), (1042, 'bob', 'Stool', 35, NULL),
  (1057, 'ada', 'Oak shelf', 129.00, NULL)`

export async function startOrdersDatabase(box) {
  const postgres = await startPostgres(box)
  const client = new pg.Client(postgres.url())
  await client.connect()
  await client.query(ORDERS).finally(() => client.end())
  return postgres
}

/** An HTTPS API. It answers for the parcel `slow` only through the event of that name. */
export async function startOrdersApi(box) {
  const options = { keyType: 'ec', algorithm: 'sha256' }
  const authority = await generate([{ name: 'commonName', value: 'Throwaway CA' }], {
    ...options,
    extensions: [{ name: 'basicConstraints', cA: true }],
  })
  const own = await generate([{ name: 'commonName', value: 'orders' }], {
    ...options,
    ca: { key: authority.private, cert: authority.cert },
    extensions: [{ name: 'subjectAltName', altNames: [{ type: 7, ip: '127.0.0.1' }] }],
  })
  const caFile = join(box.folder, 'orders-ca.pem')
  writeFileSync(caFile, authority.cert)
  const events = new EventEmitter()
  const server = createServer({ key: own.private, cert: own.cert }, ({ url }, response) => {
    if (url === '/parcels/slow') events.emit('slow', response)
    else if (url.startsWith('/parcels/')) response.writeHead(404).end('No such parcel')
    else response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(CUSTOMER))
  })
  const port = await listen(server, '127.0.0.1', 0)
  box.defer(() => server.close().closeAllConnections())
  return { events, env: { API_URL: `https://127.0.0.1:${port}`, NODE_EXTRA_CA_CERTS: caFile } }
}
