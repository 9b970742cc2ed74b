#pragma once

/// What the cost model charges, in cycles of one core unless the name says otherwise. The figures are fitted
/// to timings of random schedules; docs/architecture.md tells how.
namespace mlc::price {

// Register tiles.
constexpr double kLoadLeak = 0.056;
constexpr double kLoadContention = 0.76;
constexpr double kVectorLoadFactor = 1.2;
constexpr double kCollidingLoad = 0.64;
constexpr double kTile = 2.2;
constexpr double kSumLoopEntry = 5.4;
constexpr double kResult = 0.63;
constexpr double kAddedResult = 0.52;
constexpr double kLaneSumLevel = 0.77;
constexpr double kPrefetch = 0.28;

// Copies.
constexpr double kCopiedVector = 1.5;
constexpr double kCopiedRow = 0.39;
constexpr double kTransposedChunk = 0.56;
constexpr double kTransposedVector = 0.85;
constexpr double kCopiedLine = 2;
constexpr double kCopyLeak = 0.75;

// A line between L2 and L1.
constexpr double kLineInSequence = 1.1;
constexpr double kStridedLine = 2.2;
constexpr double kWrittenLine = 6.7;
constexpr double kL2Contention = 0.22;
constexpr double kL2Leak = 0.14;

// A line from further away.
constexpr double kL3Line = 7;
constexpr double kMemoryLine = 13;
constexpr double kStreamedLine = 4.1;
constexpr double kWriteBackFactor = 1.3;
/// On top of the traffic, for each further time that a far line of C is read and written.
constexpr double kRevisitedLine = 4;
constexpr double kUnprefetchedFactor = 0.73;
/// What starting a new run of memory costs, in lines.
constexpr double kRunInLines = 0.12;
constexpr double kUnprefetchedRunInLines = 1.5;
constexpr double kOneStreamFactor = 1.1;
constexpr double kGainPerDoubledStreams = 0.061;
constexpr double kMemoryContention = 0.12;
constexpr double kMemoryLeak = 0.24;

// Blocks and threads.
constexpr double kBlock = 86;
/// The slowdown with L2 full of blocks; it grows with the square of the part in use.
constexpr double kFullL2Slowdown = 0.22;
constexpr double kFork = 5000;

}  // namespace mlc::price
