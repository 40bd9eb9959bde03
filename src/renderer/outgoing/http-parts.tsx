import type { HttpRequest, HttpResponse } from '../../shared/outgoing/http.ts'
import { grpcWords } from '../../shared/outgoing/labels.ts'
import { Banner } from '../components/banner.tsx'
import { LongList, LongText } from '../components/gradual.tsx'
import { HttpStatus } from '../traffic/detail/http-tab.tsx'
import { Block } from '../traffic/preview/block.tsx'
import { BinaryBlock, BodyBlock, CutNotice } from './body.tsx'
import { PairsBlock, type Pair } from './values.tsx'

const GRPC_STATUSES =
  'OK CANCELLED UNKNOWN INVALID_ARGUMENT DEADLINE_EXCEEDED NOT_FOUND ALREADY_EXISTS PERMISSION_DENIED RESOURCE_EXHAUSTED FAILED_PRECONDITION ABORTED OUT_OF_RANGE UNIMPLEMENTED INTERNAL UNAVAILABLE DATA_LOSS UNAUTHENTICATED'.split(
    ' ',
  )

const pairsOf = (headers: HttpRequest['headers'] = {}): Pair[] =>
  Object.entries(headers).flatMap(([name, values]) => [values].flat().map((value) => [name, value] as const))

function Content({
  part: { headers, body = '', messages = [], cutFromBytes, compressed, leftOpen },
}: {
  part: HttpRequest | HttpResponse
}) {
  const type = String(headers?.['content-type'] ?? '')
  return (
    <>
      <CutNotice what="body" size={cutFromBytes} />
      {compressed && <Banner tone="info">The body could not be decompressed, and is as it was sent.</Banner>}
      {leftOpen && <Banner tone="info">The stream was still open when the call ended.</Banner>}
      {body !== '' && <BodyBlock kind="Body" bytes={body} type={type} />}
      {typeof body === 'string' && type.includes('x-www-form-urlencoded') && (
        <PairsBlock kind="Form" pairs={[...new URLSearchParams(body)]} />
      )}
      <LongList count={messages.length} itemAt={(index) => messages[index] ?? ''}>
        {(message, index) => {
          const kind = messages.length > 1 ? `Message ${index + 1}` : 'Message'
          return typeof message === 'string' && /^\s*\{\s*["}]/.test(message) ? (
            <BodyBlock key={index} kind={kind} bytes={message} />
          ) : (
            <BinaryBlock key={index} kind={kind} bytes={message} isProtobuf />
          )
        }}
      </LongList>
      <PairsBlock kind="Headers" pairs={pairsOf(headers)} />
    </>
  )
}

export function HttpAsked({ request }: { request: HttpRequest }) {
  const query = /\?([^#]*)/.exec(request.url)?.[1]
  return (
    <>
      <Block kind="URL" copy={request.url}>
        <pre>
          <strong>{request.method.slice(0, 40)}</strong> <LongText text={request.url} first={1000} />
        </pre>
      </Block>
      <PairsBlock kind="Query" pairs={[...new URLSearchParams(query)]} />
      <Content part={request} />
    </>
  )
}

function grpcStatusOf({ headers, trailers }: HttpResponse) {
  const { 'grpc-status': given, 'grpc-message': message = '' } = { ...headers, ...trailers }
  if (given === undefined) return undefined
  const code = String(given).slice(0, 10)
  return {
    isOk: code === '0',
    title: `${code} ${GRPC_STATUSES[Number(code)] ?? ''}`,
    words: grpcWords(String(message)),
  }
}

export function HttpOutcome({ response }: { response: HttpResponse }) {
  const grpc = grpcStatusOf(response)
  if (!grpc)
    return <HttpStatus status={response.status} reason={response.reason?.slice(0, 100)} isOpen={false} />
  return (
    <span className="toned strong" data-tone={grpc.isOk ? 'ok' : 'error'}>
      gRPC {grpc.title}
    </span>
  )
}

export function HttpAnswered({ response }: { response: HttpResponse }) {
  const grpc = grpcStatusOf(response)
  return (
    <>
      {grpc?.words && !grpc.isOk && (
        <Banner tone="error">
          <LongText text={grpc.words} />
        </Banner>
      )}
      <Content part={response} />
      <PairsBlock kind="Trailers" pairs={pairsOf(response.trailers)} />
    </>
  )
}
