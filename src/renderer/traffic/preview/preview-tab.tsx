import { useMemo } from 'react'
import type { CallDetail } from '../../../shared/model.ts'
import { isScript } from '../../../shared/script-line.ts'
import { Banner } from '../../components/banner.tsx'
import { LongText } from '../../components/gradual.tsx'
import { messageIn, type Json } from '../../components/json.ts'
import { ExchangeView } from '../../outgoing/exchange-view.tsx'
import { useHasSeveralServers } from '../../state/sessions.ts'
import { noAnswer } from '../detail/no-answer.ts'
import { roundsOf, type Round } from '../detail/rounds.ts'
import { senderOf } from '../detail/sender.ts'
import { isOpen } from '../status.tsx'
import { JsonBlock } from './content.tsx'
import { InnerCalls } from './inner-calls.tsx'
import { Payload } from './payload.tsx'
import './preview.css'
import { ScriptBlock } from './script.tsx'

const SHOWN_IN_HEADING = ['name']
const REPEATED_IN_RETRY = ['name', 'uri', 'arguments']

const ERROR_NAMES: Record<string, string> = {
  '-32700': 'Parse error',
  '-32600': 'Invalid request',
  '-32601': 'Method not found',
  '-32602': 'Invalid params',
  '-32603': 'Internal error',
}

function ProtocolError({ error }: { error: Json }) {
  const code = error.get('code')?.text.slice(0, 40) ?? ''
  const data = error.get('data')
  return (
    <>
      <Banner tone="error">
        <strong>
          {ERROR_NAMES[code] ?? 'Error'} {code}
        </strong>
        <p className="as-written">
          <LongText text={(error.get('message') ?? error).display} />
        </p>
      </Banner>
      {data && <JsonBlock kind="Error data" value={data} />}
    </>
  )
}

export function Answer({ text, isFromSluice }: { text: string; isFromSluice?: boolean }) {
  const message = useMemo(() => messageIn(text), [text])
  const result = message.get('result')
  const error = message.get('error')
  if (error && error.text !== 'null') return <ProtocolError error={error} />
  return (
    <>
      {result?.get('isError')?.text === 'true' && (
        <Banner tone="error">
          {isFromSluice ? 'Sluice answered with an error.' : 'The tool reported an error.'}
        </Banner>
      )}
      {result?.get('resultType')?.string === 'input_required' && (
        <Banner tone="info">The server needs input before it can answer.</Banner>
      )}
      <Payload value={result} kind="Result" whenEmpty="An empty result." />
    </>
  )
}

function NoAnswer({ detail }: { detail: CallDetail }) {
  if (detail.call.status !== 'error') return <p className="soft">{noAnswer(detail)}</p>
  return (
    <Banner tone="error">
      <strong>No JSON-RPC answer came</strong>
      <p className="as-written">{noAnswer(detail)}</p>
    </Banner>
  )
}

function RoundPreview({ detail, round, index }: { detail: CallDetail; round: Round; index: number }) {
  const { call } = detail
  const { request, response } = round
  const { text } = round.edit ?? request
  const params = useMemo(() => messageIn(text).get('params'), [text])
  const prefix = call.rounds > 1 ? `Round ${index + 1} · ` : ''
  // Another server's tool of that name may take any language.
  const isOfGateway = useHasSeveralServers(call.session) || call.server === 'gateway'
  const given = index === 0 && isOfGateway && isScript(call) ? params?.get('arguments') : undefined
  const script = given?.size === 1 ? given.get('script')?.string : undefined
  return (
    <div className="preview-round" data-script={script === undefined ? undefined : ''}>
      <div className="blocks">
        <h3 className="caption clipped">
          {prefix}Sent by {senderOf(request.from)}{' '}
          <span className="faint">
            · {call.method}
            {round.edit && ' · as edited'}
          </span>
        </h3>
        {typeof script === 'string' ? (
          <ScriptBlock source={script} />
        ) : (
          <Payload
            value={params}
            kind="Parameters"
            omit={index === 0 ? SHOWN_IN_HEADING : REPEATED_IN_RETRY}
            whenEmpty="No arguments."
          />
        )}
        {index === 0 && isOfGateway && <InnerCalls call={call} />}
        {index === 0 && <InnerCalls call={call} kind="Outgoing calls" />}
      </div>
      <div className="blocks">
        <h3 className="caption">
          {prefix}
          {response ? `Answered by ${senderOf(response.from)}` : 'Answer'}
          {response?.from === 'sluice' && (
            <span className="faint">
              {' '}
              · in place of the {request.from === 'server' ? 'client' : 'server'}
            </span>
          )}
        </h3>
        {response ? (
          <Answer text={response.text} isFromSluice={response.from === 'sluice'} />
        ) : (
          <NoAnswer detail={detail} />
        )}
      </div>
    </div>
  )
}

export function PreviewTab({ detail }: { detail: CallDetail }) {
  if (detail.outgoing)
    return <ExchangeView exchange={detail.outgoing.exchange} isOpen={isOpen(detail.call)} />
  return (
    <div className="scroller padded preview" tabIndex={0}>
      {roundsOf(detail.frames).map((round, index) => (
        <RoundPreview key={round.request.id} detail={detail} round={round} index={index} />
      ))}
    </div>
  )
}
