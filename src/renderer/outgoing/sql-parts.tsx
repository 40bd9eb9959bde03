import { useState } from 'react'
import { formatCount, plural } from '../../shared/format.ts'
import type { Exchange } from '../../shared/outgoing/exchange.ts'
import { shownBytes } from '../../shared/outgoing/labels.ts'
import type { PostgresReport } from '../../shared/outgoing/postgres.ts'
import type { Cell } from '../../shared/outgoing/sql.ts'
import { Banner } from '../components/banner.tsx'
import { LongList, LongText, ShowMore } from '../components/gradual.tsx'
import { spellHidden } from '../components/hidden-characters.ts'
import { Block } from '../traffic/preview/block.tsx'
import { CutNotice } from './body.tsx'
import { OtherFields, PairsBlock, Value } from './values.tsx'

type SqlExchange = Exchange<'postgres' | 'mysql'>
type Response = NonNullable<SqlExchange['response']>
type Result = NonNullable<Response['results']>[number]

interface Table {
  columns: { name: string; type?: string }[]
  rows: Cell[][]
}

const CELLS_A_STEP = 1000
const CELL_CHARACTERS = 200
const NUMERIC =
  /^(?:(?:tiny|small|medium|big)?int\d?|integer|(?:long){1,2}|float\d?|double|numeric|(?:new)?decimal)\b/i

export function SqlAsked({ exchange: { protocol, request } }: { exchange: SqlExchange }) {
  const { sql, database, parameters = [], cutFromBytes, ...others } = { cutFromBytes: undefined, ...request }
  const sign = protocol === 'postgres' ? '$' : ''
  return (
    <>
      <CutNotice what="statement" size={cutFromBytes} />
      <Block kind="Statement" note={database && `in ${database}`} copy={sql}>
        <pre>
          <LongText text={sql} />
        </pre>
      </Block>
      <PairsBlock
        kind="Parameters"
        pairs={parameters.map((value, index) => [`${sign}${index + 1}`, value])}
      />
      <OtherFields fields={others} />
    </>
  )
}

function ResultTable({ label, columns, rows }: Table & { label: string }) {
  const step = Math.ceil(CELLS_A_STEP / Math.max(10, columns.length, rows[0]?.length ?? 0))
  const [shown, setShown] = useState(step)
  const looks = columns.map(({ type = '' }) => (NUMERIC.test(type) ? 'numeric' : undefined))
  return (
    <div className="result-table" role="group" aria-label={label} tabIndex={0}>
      <table className="mono">
        <thead>
          <tr>
            {columns.map(({ name, type }, index) => (
              <th key={index} className={looks[index]}>
                {spellHidden(name.slice(0, CELL_CHARACTERS))}{' '}
                <span className="faint">{type?.slice(0, 40)}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, shown).map((row, line) => (
            <tr key={line}>
              {row.map((value, index) => (
                <td key={index} className={looks[index]}>
                  <div>
                    <Value value={value} first={CELL_CHARACTERS} />
                  </div>
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      <ShowMore left={rows.length - shown} noun="row" onClick={() => setShown(shown + 5 * step)} />
    </div>
  )
}

/** Tab-separated, which spreadsheets take. */
const tableText = ({ columns, rows }: Table) =>
  [columns.map(({ name }) => name), ...rows.map((row) => row.map(shownBytes))]
    .map((row) =>
      row.map((text) => (/["\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text)).join('\t'),
    )
    .join('\n')

function ResultBlock({ kind, result }: { kind: string; result: Result }) {
  const { columns = [], cutFromRows } = result
  const copy = 'copy' in result ? result.copy : undefined
  const rows =
    result.rows ??
    copy?.data?.map((line) => [typeof line === 'string' ? line.replace(/\n$/, '') : line]) ??
    []
  const hasTable = columns.length > 0 || rows.length > 0
  // A COPY's header is no row.
  const noun = copy ? 'line' : 'row'
  const notes = [
    cutFromRows === undefined
      ? hasTable && plural(rows.length, noun)
      : `${formatCount(rows.length)} of ${plural(cutFromRows, noun)} were kept`,
    'tag' in result && result.tag,
    'affectedRows' in result &&
      result.affectedRows !== undefined &&
      `${plural(result.affectedRows, 'row')} affected`,
    'insertId' in result && result.insertId && `insert id ${result.insertId}`,
    'warnings' in result && result.warnings && plural(result.warnings, 'warning'),
    (('isUnfinished' in result && result.isUnfinished) || ('unfinished' in result && result.unfinished)) &&
      'not read to its end',
    (copy?.direction === 'in' || 'localFile' in result) && 'the data that was sent is not kept',
  ]
  return (
    <Block
      kind={kind}
      note={notes.filter(Boolean).join(' · ') || 'Done, with no rows'}
      copy={hasTable ? tableText({ columns, rows }) : undefined}
    >
      {hasTable ? (
        <ResultTable label={kind} columns={columns} rows={rows} />
      ) : (
        'info' in result &&
        result.info && (
          <pre>
            <LongText text={result.info} />
          </pre>
        )
      )}
    </Block>
  )
}

/** An error or a notice, with the lines that psql prints. */
function Report({
  report,
  isError = false,
}: {
  report: PostgresReport & { state?: string }
  isError?: boolean
}) {
  const { severity = isError ? 'Error' : 'Notice', code, state, message, position } = report
  const lines = {
    Detail: report.detail,
    Hint: report.hint,
    Position: position && `character ${position}`,
    Query: report.internalQuery,
    Context: report.where,
  }
  const title = [
    severity.charAt(0) + severity.slice(1).toLowerCase(),
    code !== '00000' && code,
    state && `(${state})`,
  ]
  return (
    <Banner tone={isError ? 'error' : severity === 'WARNING' ? 'warning' : 'info'}>
      <strong>{spellHidden(title.filter(Boolean).join(' ').slice(0, 80))}</strong>
      <p className="as-written">
        <LongText text={message} />
      </p>
      {Object.entries(lines).map(
        ([name, text]) =>
          text && (
            <p key={name} className="as-written soft">
              {name}: <LongText text={text} />
            </p>
          ),
      )}
    </Banner>
  )
}

export function SqlAnswered({ response }: { response: Response }) {
  const {
    results = [],
    error,
    notices = [],
    cutFromBytes,
    ...others
  } = { cutFromBytes: undefined, notices: undefined, ...response }
  return (
    <>
      <CutNotice what="response" size={cutFromBytes} />
      {error && <Report report={error} isError />}
      {results.length === 0 && !error && <p className="soft">Done, with no rows.</p>}
      <LongList count={results.length} itemAt={(index): Result => results[index] ?? {}}>
        {(result, index) => (
          <ResultBlock
            key={index}
            kind={results.length > 1 ? `Result ${index + 1}` : 'Result'}
            result={result}
          />
        )}
      </LongList>
      <LongList count={notices.length} itemAt={(index) => notices[index]}>
        {(notice, index) => notice && <Report key={index} report={notice} />}
      </LongList>
      <OtherFields fields={others} />
    </>
  )
}
