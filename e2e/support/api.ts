import { once } from 'node:events'
import { WebSocket } from 'ws'
import { RpcClient } from '../../src/shared/rpc.ts'

export const socketUrl = (pageUrl) => pageUrl.replace('http:', 'ws:').replace('/?', '/api?')

/** The API of a running `sluice ui`, with the events so far. */
export async function connectApi(box, pageUrl) {
  const socket = new WebSocket(socketUrl(pageUrl))
  // The app may be killed under it.
  socket.on('error', () => {})
  box.defer(() => socket.terminate())
  const client = new RpcClient((request) => socket.send(JSON.stringify(request)))
  const events = []
  client.listen((event) => events.push(event))
  socket.on('message', (data) => client.receive(JSON.parse(data)))
  await once(socket, 'open')
  return { socket, events, call: (method, input = {}) => client.call(method, input) }
}
